from trundle.cli import options, output


def command(
    policy: options.PolicyName,
    port: options.Port = None,
    unsafe: options.Unsafe = False,
    as_json: options.Json = False,
) -> None:
    """Store a policy on a board. The one that it had is kept on this computer."""
    from trundle.connect import connect
    from trundle.policy.text import policy_for

    choose = policy_for(policy)
    with connect(port, unsafe=unsafe) as board:
        replaced = board.push(rules := choose(board.rover()))
    output.emit(
        as_json,
        {"name": board.name, "rules": len(rules.rules), "saved": replaced and str(replaced)},
        [f"Stored {len(rules.rules)} rules on {board.name}."]
        + [f"What it had before is in {replaced}"] * bool(replaced),
    )
