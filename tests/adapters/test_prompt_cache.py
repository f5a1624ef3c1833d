"""Hosts put the tools' descriptions ahead of the conversation, so a change in them voids the whole prompt cache."""

from tests.support.agent import over_stdio


def test_the_tools_are_described_in_the_same_bytes_whatever_is_stored(holdover):
    def described(agent):
        return [tool.model_dump_json() for tool in agent.tools()]

    with over_stdio(holdover) as agent:
        before = described(agent)
        agent.call("remember", text="We deploy on Tuesdays.", pin=True)
        assert described(agent) == before != []
    with over_stdio(holdover) as resumed:
        assert described(resumed) == before
