"""Which API keys the settings call for. It imports no HTTP library, since the worker asks on every request."""

from collections.abc import Mapping

from plugin_core.settings import Settings

USUAL_VARIABLES = {"openai": "OPENAI_API_KEY", "voyage": "VOYAGE_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}


def key_variable(chosen_variable: str, usual_variable: str, chosen_url: str) -> str:
    """The provider's usual key goes to the provider alone, never to an address that merely speaks its protocol."""
    return chosen_variable or ("" if chosen_url else usual_variable)


def missing_keys(settings: Settings, environment: Mapping[str, object]) -> set[str]:
    """The names of the variables that a service needs, and that are not set."""
    services = (
        (settings.model, settings.model_key_variable, settings.model_url),
        (settings.llm, settings.llm_key_variable, settings.llm_url),
    )
    needed = (
        key_variable(variable, USUAL_VARIABLES.get(name.partition(":")[0], ""), url)
        for name, variable, url in services
        if ":" in name and not settings.server
    )
    return {variable for variable in needed if variable and not environment.get(variable)}
