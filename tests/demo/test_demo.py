import gc
import json

from mailflare_services.demo.servers import ImapServer
from mailflare_services.demo.stage import staged
from tests.support.store import run_cli


def test_the_sample_mail_syncs_and_reads_through_the_real_commands(home):
    def tool(name, **arguments):
        return json.loads(run_cli(home, "tool", name, json.dumps(arguments)).stdout)

    with staged(home):
        assert run_cli(home, "sync").returncode == 0

    assert tool("count_emails")["total"] == 42
    [found] = tool("search_emails", query="会議")["emails"]
    assert found["from"]["name"] == "佐藤 美咲"
    [newest] = tool("list_emails", limit=1)["emails"]
    thread = tool("get_thread", email_id=newest["id"])["emails"]
    assert [email["folders"] for email in thread] == [["INBOX"], ["INBOX"], ["Sent"], ["INBOX"]]


def test_a_quiet_connection_outlives_a_garbage_collection():
    with ImapServer("me", "secret") as server, server.client() as client:
        client.socket().settimeout(10)
        server.append(b"Subject: Hi\r\n\r\n")

        gc.collect()

        assert client.select_folder("INBOX")[b"EXISTS"] == 1
