from typing import Annotated, Any

from typer import Option

from trundle.cli import options, output, terminal


def command(
    port: options.Port = None,
    every: options.Every = False,
    lifted: Annotated[
        bool, Option("--lifted", help="The wheels are off the ground: try the motors.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Check the port, the board, every sensor and, with the wheels lifted, motors and encoders."""
    from trundle.cli.fleet import each_port
    from trundle.connect import connect
    from trundle.errors import BoardError
    from trundle.workshop.doctor import examine, examine_wheels
    from trundle.workshop.finding import Finding

    def sweep_lines(readings: dict[str, str]) -> list[str]:
        return ["Keep still, and keep clear of the sensors:", *output.table(readings.items())]

    def line(finding: Finding) -> str:
        subject, seen, advice, tried = finding
        if advice:
            return f"FIX {subject:14} {seen}\n{'':19}-> {advice}"
        return f"ok  {subject:14} {seen}" if tried else f"--  {subject:14} not tried: {seen}"

    def visit(where: str | None) -> tuple[dict[str, Any], list[str], bool]:
        findings: list[Finding] = []
        try:
            with connect(where) as board:
                with terminal.live_lines() as show:
                    findings += examine(board, lambda sweep: show(sweep_lines(sweep)))
                if all(each.subject != "drivers" for each in findings):
                    findings += examine_wheels(board, terminal.operator_for(board.port, lifted))
        except BoardError as error:
            seen, _, advice = str(error).partition("; ")
            findings.append(Finding("port", seen, advice or "check the cable, and try again"))
        lines = [line(each) for each in findings]
        well = all(each.ok for each in findings)
        return {"port": where, "ok": well, "findings": [f._asdict() for f in findings]}, lines, well

    each_port(port, every, as_json, visit)
