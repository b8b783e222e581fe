"""Scores a campaign by the faults that it reached, triggered and reported, and lays scores out in Markdown tables."""

import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fault_campaigns import Campaign, Fault
from fault_causes import REAL, UNEXPLAINED

EARLY_SECONDS = 60


@dataclass(frozen=True)
class Score:
    seed: int
    # These three hold the seconds to each fault that got so far.
    reached: dict[str, float]
    triggered: dict[str, float]
    reported: dict[str, float]
    reported_early: int
    mean_seconds: float  # In these two, a miss counts as the campaign's whole time.
    median_seconds: float
    checking_share: float  # So much of the jobs' time went to making and checking programs.
    blamed_rightly: int
    planted_findings: int
    planted_regressions: int
    real_findings: int
    unexplained_findings: int
    programs: int
    traced_programs: int
    cases: int


def score(campaign: Campaign, causes: dict[str, str], faults: list[Fault], seed: int, seconds: int) -> Score:
    findings = {fault: [f for f in campaign.findings if causes[f.id] == fault.name] for fault in faults}
    reported = {fault.name: min(f.seconds for f in own) for fault, own in findings.items() if own}
    times = [min(reported.get(fault.name, seconds), seconds) for fault in faults]
    spent = campaign.summary["seconds"]
    return Score(
        seed=seed,
        reached=campaign.reached,
        triggered=campaign.triggered,
        reported=reported,
        reported_early=sum(after <= EARLY_SECONDS for after in reported.values()),
        mean_seconds=statistics.mean(times),
        median_seconds=statistics.median(times),
        checking_share=(spent.get("check", 0) + spent.get("generate", 0)) / sum(spent.values()),
        blamed_rightly=sum(
            any(f.function == fault.function for f in own) for fault, own in findings.items() if fault.function
        ),
        planted_findings=sum(len(own) for own in findings.values()),
        planted_regressions=sum(f.regression for own in findings.values() for f in own),
        real_findings=sum(cause == REAL for cause in causes.values()),
        unexplained_findings=sum(cause == UNEXPLAINED for cause in causes.values()),
        programs=campaign.summary["programs"],
        traced_programs=campaign.summary["traced"],
        cases=campaign.summary.get("cases", 0),
    )


def _markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join("| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *rows))


def fault_table(faults: list[Fault], scores: dict[str, list[Score]]) -> str:
    def times(fault: Fault, each: Score) -> str:
        stages = each.reached, each.triggered, each.reported
        return "/".join(f"{stage[fault.name]:.0f}" if fault.name in stage else "-" for stage in stages)

    rows = [
        [fault.name, fault.pipeline, *(", ".join(times(fault, each) for each in own) for own in scores.values())]
        for fault in faults
    ]
    return _markdown(["Fault", "Pipeline", *scores], rows)


def summary_table(faults: list[Fault], scores: dict[str, list[Score]]) -> str:
    def by_seed(figure: Callable[[Score], object]) -> Callable[[list[Score]], str]:
        return lambda own: ", ".join(str(figure(each)) for each in own)

    def findings_per_fault(own: list[Score]) -> str:
        reported = sum(len(each.reported) for each in own)
        return f"{sum(each.planted_findings for each in own) / reported:.2f}" if reported else "-"

    has_canaries = any(fault.has_canary for fault in faults)
    columns = {
        "Reached": by_seed(lambda each: len(each.reached) if has_canaries else "-"),
        "Triggered": by_seed(lambda each: len(each.triggered) if has_canaries else "-"),
        f"Reported, of {len(faults)}": by_seed(lambda each: len(each.reported)),
        f"Within {EARLY_SECONDS} s": by_seed(lambda each: each.reported_early),
        "Mean seconds": lambda own: f"{statistics.mean(each.mean_seconds for each in own):.0f}",
        "Median seconds": by_seed(lambda each: round(each.median_seconds)),
        "Checking": by_seed(lambda each: f"{each.checking_share:.0%}"),
        "Findings per fault": findings_per_fault,
        "Findings of no plant": by_seed(lambda each: each.real_findings + each.unexplained_findings),
        "Programs + cases": by_seed(lambda each: f"{each.programs}+{each.cases}"),
        "Traced programs": by_seed(lambda each: each.traced_programs),
    }
    if any(fault.function for fault in faults):
        columns["Blamed rightly"] = by_seed(lambda each: each.blamed_rightly)
    rows = [[name, *(column(own) for column in columns.values())] for name, own in scores.items()]
    return _markdown(["Contender", *columns], rows)
