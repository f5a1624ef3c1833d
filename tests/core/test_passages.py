"""A quotation is one unbroken run of whole sentences."""

from plugin_core.language.passages import passage

ANSWER = """Let me look at the export. Perfect!

The export loads every row at once. That is why it times out.

```python
rows = list(query)
print(rows)
return rows
```

## What changed
- It streams in **batches** of 750
- The timeout stays

The remaining steps:
"""


def test_a_run_stops_at_code_and_leaves_out_what_is_said_in_passing():
    assert (
        passage(ANSWER, {"export": 1.0}, 500, False) == "The export loads every row at once. That is why it times out."
    )
    assert (
        passage(ANSWER, {"batch": 1.0}, 500, False)
        == "What changed:\n  - It streams in batches of 750\n  - The timeout stays"
    )


def test_no_sentence_is_cut_or_torn_from_the_one_that_it_leans_on():
    assert passage(ANSWER, {"time": 1.0, "export": 0.9}, 40, False) == "The export loads every row at once."
    assert passage("The export loads every row at once.", {}, 20, False) == ""
