"""What the page says in words beneath each curve."""

from sweeps.fitting.verdict import Cause, kind_of_cause
from sweeps.report import wording
from sweeps.report.wording import Record


def facts(fit: Record) -> dict[str, str]:
    """A text for each heading under which there is something to say."""
    parts = {
        "Verdict": [fit["reason"], f"{fit['advice']} would help" if fit["advice"] else ""],
        "Cause": [fit["cause"]],
        "Law": [wording.law(fit)],
        "Window": [wording.window(fit), fit["window_reason"] if fit["model"] else ""],
        "Seeds": [fit["assumption"] or str(fit["seeds"] or "")],
        "Left out": [fit["left_out"]],
        "Theorem" if fit["theorem"] else "Claim": _theory(fit),
        "Predicted": [_slope_on_window(fit["predicted"])],
        "With its κ": [_with_log(fit)],
        "Expected": _expected(fit),
        "Note": _notes(fit),
    }
    texts = {heading: "; ".join(filter(None, known)) for heading, known in parts.items()}
    return {heading: text for heading, text in texts.items() if text}


def _slope_on_window(slope: float | None) -> str:
    return "" if slope is None else f"slope {wording.number(slope)} on this window"


def _theory(fit: Record) -> list[str]:
    parts = [fit["theorem"], fit["regime"]]
    if fit["theory"] is not None:
        parts.append(f"exponent {wording.number(fit['theory'])}")
    if fit["theory_kappa"]:
        parts.append(f"κ = {fit['theory_kappa']:.3g}")
    return parts


def _with_log(fit: Record) -> str:
    if not fit["theory_kappa"]:
        return ""
    interval = wording.interval(fit["low_with_log"], fit["high_with_log"])
    return f"{wording.number(fit['exponent_with_log'])} {interval}".strip()


def _expected(fit: Record) -> list[str]:
    parts = [_slope_on_window(fit["expected_exponent"])]
    if fit["limit"] is not None:
        parts.append(f"tends to {wording.number(fit['limit'])}")
    if fit["onset"]:
        parts.append(f"in L², from size {wording.size(fit['onset'])}")
    return parts


def _notes(fit: Record) -> list[str]:
    """What else the theory says of the curve, without what its reason or its cause has said."""
    lacks_theory = fit["verdict"] == "inconclusive" and fit["theory"] is None
    caveat_is_reason = lacks_theory or fit["caveat"] == fit["reason"]
    no_guarantee_is_cause = kind_of_cause(fit["cause"]) is Cause.NO_GUARANTEE
    return [
        "" if caveat_is_reason else fit["caveat"],
        fit["beyond_theorem"],
        "" if no_guarantee_is_cause else fit["no_guarantee"],
        fit["note"],
    ]
