from trundle.cli import options, output


def command(
    out: options.PolicyOut, port: options.Port = None, as_json: options.Json = False
) -> None:
    """Fetch a board's policy, with all that it has learned."""
    from trundle import outputs
    from trundle.connect import connect
    from trundle.policy import save_policy

    outputs.check((out, outputs.POLICY))
    with connect(port) as board:
        policy = board.pull()
    save_policy(policy, out)
    output.emit(
        as_json,
        {"name": board.name, "rules": len(policy.rules), "policy": str(out)},
        [f"Wrote {board.name}'s {len(policy.rules)} rules to {out}."],
    )
