"""Readers that take a file's content, and the cases whose advice is to be followed."""

import pytest
from questioning import following, graph_of, recording_of

from graphlms import Scenario


@pytest.fixture
def write(tmp_path):
    def write(content, name="a.csv"):
        name, content = content if isinstance(content, tuple) else (name, content)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


@pytest.fixture
def recording(write):
    def recording(content, *cases, **keys):
        data = {"input": write(content), "forecast": 1} | keys
        return following(recording_of, Scenario(data=data), cases)

    return recording


@pytest.fixture
def graph(write):
    def graph(content, *cases, source="file", data=None, **keys):
        data = {"input": write(data, "data.csv"), "forecast": 1} if data else {}
        return following(
            graph_of, Scenario(graph={source: write(content)} | keys, data=data), cases
        )

    return graph
