"""Loads the MCP SDK for a process that a host is waiting for."""

from importlib import import_module

from pydantic import BaseModel


def import_sdk() -> None:
    """Call this before any other thread defines a model, and before the rest of the bridge loads.

    The SDK declares some 500 models, for every protocol version, the client and OAuth. They
    inherit `defer_build` here, so only the few that a session uses get a validator.
    """
    BaseModel.model_config["defer_build"] = True
    try:
        import_module("mcp.server")
    finally:
        del BaseModel.model_config["defer_build"]
