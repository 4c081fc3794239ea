"""The report's first sentences single nobody out of a tie."""


def test_all_that_send_the_most_are_named(inline, small):
    algorithms = [{"trust": trust} for trust in ("oracle", "everyone", "nobody")]
    text = inline.run(small, iterations=10, algorithm=algorithms).in_short
    assert " with “nobody”, and " in text.partition("the network sends")[2]
    assert text.partition("the network sends")[2].count(" with “oracle” and “everyone”.") == 1
