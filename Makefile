PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test test-servers check format docs screenshots eval eval-search eval-briefing bench lock

demo: $(READY)
	$(BIN)/mailflare demo

test: $(READY)
	$(BIN)/pytest -n 3 $(ARGS)

# As root on Debian 12; CONTRIBUTING.md lists the packages. The servers' users must reach SERVERS.
SERVERS ?= /var/tmp/mailflare-servers
test-servers: $(READY) $(SERVERS)
	MAILFLARE_TEST_SERVERS=$(SERVERS) MAILFLARE_REQUIRE_DOVECOT=1 \
		$(BIN)/pytest tests/conformance -k "real_ or postfix" $(ARGS)

# These packages conflict with Dovecot's, so they are unpacked and not installed.
$(SERVERS):
	mkdir -p $@.part && cd $@.part && apt-get download cyrus-imapd courier-imap courier-base \
		courier-authlib libcourier-unicode4 libgamin0 gamin && \
		for deb in *.deb; do dpkg -x $$deb . && rm $$deb; done
	mv $@.part $@

check: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(READY)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

# Rewrites the generated pages. The tests fail when one is stale.
docs: $(READY)
	$(BIN)/python -m mailflare_tui.cli.tool_reference > docs/tools.md
	$(BIN)/python -m mailflare_tui.cli.key_reference > docs/keys.md
	$(BIN)/python -m mailflare_tui.cli.query_reference > docs/query.md

# Retakes the pictures in docs/images. CONTRIBUTING.md lists the fonts.
screenshots: $(READY)
	$(BIN)/python -m docs.screenshots $(ARGS)

eval: $(READY)
	$(BIN)/python -m benchmarks.assistant_eval $(ARGS)

eval-search: $(READY)
	$(BIN)/python -m benchmarks.search_eval $(ARGS)

eval-briefing: $(READY)
	$(BIN)/python -m benchmarks.briefing_eval $(ARGS)

bench: $(READY)
	$(BIN)/python -m benchmarks.speed $(ARGS)

lock:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--all-extras --group dev pyproject.toml -o requirements.lock

# uv installs several times as fast as pip. Some libraries ship files that do not compile.
$(READY): requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.lock uv
	$(BIN)/uv pip install --quiet --python .venv --no-deps -r requirements.lock
	$(BIN)/uv pip install --quiet --python .venv --no-deps --no-build-isolation -e .
	$(BIN)/python -m compileall -q mailflare_tui widgets services mcp_bridge
	$(BIN)/python -m compileall -qq -j 0 .venv/lib || true
	touch $@
