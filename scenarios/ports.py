"""Refusing a fault that is limited to ports on which nothing travels."""

from graphlms.network.errors import InputError
from graphlms.network.runtime.job import Job
from graphlms.scenarios.schema.validation import nearest
from graphlms.scenarios.sizing import Sizing

KINDS = ("signals", "estimates", "other")
"""Beside a port that exists, these may be named in vain, since a sweep may add or remove them."""


def check_ports(job: Job) -> None:
    faults = enumerate(job.experiment.faults)
    limited = {at: ports for at, f in faults if (ports := getattr(f, "ports", None)) is not None}
    known = Sizing(job).port_names() if limited else []
    for at, ports in limited.items():
        if not ports:
            raise InputError(f"fault.{at}.ports: it can never fire: the list is empty")
        strangers = [port for port in ports if port not in known]
        if len(strangers) < len(ports):
            strangers = [port for port in strangers if port not in KINDS]
        if strangers:
            hint = nearest(strangers[0], known) if known else "nothing is sent"
            raise InputError(f"fault.{at}.ports: no algorithm has a port {strangers[0]!r}; {hint}")
