"""Our commands are recognised in the form that each host gives them, and nothing else is taken for one."""

import pytest

from hosts import claude_code
from hosts.cursor.conversation import is_our_command as is_ours_in_cursor
from hosts.gemini.messages import typed_in as typed_in_gemini
from hosts.shared import skills
from plugin_core.settings import Settings
from tests.support.parsing import parsed

each_skill = pytest.mark.parametrize("skill", skills.SKILLS, ids=lambda skill: skill.name)


def searched_in_claude_code(prompt):
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": prompt}
    return parsed(claude_code, payload, Settings()).prompt


@each_skill
def test_a_rendered_body_is_recognised(skill):
    body = skills.render_body(skill, substitutes=False)
    assert skills.is_expansion(f"\n {body}") and is_ours_in_cursor(body) and typed_in_gemini(body) == ""
    introduced = f"The skill says:\n{body}".replace("\n", "\r\n")
    assert skills.holds_expansion(introduced) and not skills.is_expansion(introduced)


@each_skill
def test_a_typed_command_is_recognised_unless_the_name_is_the_hosts_own(skill):
    bare, qualified = f"/{skill.name} deploys", f"/holdover:{skill.name} deploys"
    assert searched_in_claude_code(qualified) == typed_in_gemini(qualified) == ""
    assert searched_in_claude_code(bare) == (bare if skill.name == "memory" else "")
    assert typed_in_gemini(bare) == bare
    assert is_ours_in_cursor(bare)


@pytest.mark.parametrize(
    "prompt",
    ["/migrate-installer", "/recall/index.ts is broken", "Try /recall", "What is <!-- holdover:recall --> for?"],
)
def test_a_near_miss_is_the_users(prompt):
    assert searched_in_claude_code(prompt) == typed_in_gemini(prompt) == prompt
    assert not is_ours_in_cursor(prompt) and not skills.holds_expansion(prompt)
