"""The benchmark harness, on a made-up file in LongMemEval's format."""

import json
import subprocess
import sys

from tests.support.environment import CHECKOUT
from tests.support.models import ensure_model


def sample(id, question, *sessions):
    return {
        "question_id": id,
        "question": question,
        "haystack_session_ids": [f"s{number}" for number in range(len(sessions))],
        "haystack_dates": ["2023/05/20 (Sat) 02:21"] * len(sessions),
        "haystack_sessions": [[{"role": "user", "content": text, "has_answer": "!" in text}] for text in sessions],
    }


def test_longmemeval_is_scored_by_its_evidence_turns(tmp_path):
    ensure_model()
    twice = sample(
        "q1", "What pets do I have?", "I adopted a beagle, my first pet!", "My other pet is a parrot!", "It rains."
    )
    (tmp_path / "made-up.json").write_text(json.dumps([twice, sample("q2_abs", "What car do I own?", "No car!")]))
    command = [sys.executable, "-m", "benchmarks.retrieval", "longmemeval", tmp_path / "made-up.json"]
    output = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=True).stdout
    assert "1 questions" in output and "| Fused: the default search | 0.500 | 1.000 | 1.000 |" in output
