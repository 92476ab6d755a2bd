"""The form of a run's settings."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import streamlit as st

from fsel.dashboard.forms import Form, label_of
from fsel.dashboard.session import reporting
from fsel.errors import FselError
from fsel.report.escaping import markdown
from fsel.runs.config import RunConfig
from fsel.runs.costs import read_costs
from fsel.runs.plan import Plan
from fsel.runs.presets import PRESETS
from fsel.scoring.settings import CLUSTERING, ScoringSettings, prices
from fsel.tables.dataset import Dataset

COMPONENTS = ("searcher", "initializer", "classifier")
PLACED = (*COMPONENTS, "preset", "size", "max_size", "clusters", "include", "exclude", "costs", "groups", "objectives")
"""Every other setting appears under Advanced by itself. The group column is chosen on the Data page."""
UP_FRONT = (*COMPONENTS, "size", "max_size", "clusters")
SUGGESTED = {"size": 5, "clusters": 3}  # for settings that have no default, when they become necessary


def run_form(settings: dict[str, Any], error: FselError | None = None, key: str = "run") -> Form:
    def follow_preset(name: str) -> None:
        if name == "preset":
            kept = {name: settings[name] for name in ("preset", "include", "exclude", "costs") if name in settings}
            settings.clear()
            settings.update(kept | dict(PRESETS[kept["preset"]].settings if "preset" in kept else {}))
        elif name not in settings and "preset" in settings and name in PRESETS[settings["preset"]].settings:
            del settings["preset"]  # or it would fill the field that was just cleared

    return Form(key, RunConfig.declarations(), settings, error, follow_preset)


def _needed(form: Form, data: Dataset) -> dict[str, bool]:
    clustered = data.target is None or bool(set(form.get("objectives") or ()) & set(CLUSTERING))
    fixed = form.component_of("searcher").load().fixed_size
    return {"size": fixed, "max_size": not fixed, "clusters": clustered}


def _components(form: Form, data: Dataset) -> list[str]:
    used = {"initializer": form.component_of("searcher").load().needs_start, "classifier": data.target is not None}
    return [name for name in COMPONENTS if used.get(name, True)]


def wanted(settings: dict[str, Any], data: Dataset) -> dict[str, Any]:
    """The settings as the form shows them: without those that it hides."""
    form, chosen = run_form(settings), dict(settings)
    for name, needed in _needed(form, data).items():
        if needed and name in SUGGESTED:
            chosen.setdefault(name, SUGGESTED[name])
        elif not needed and chosen.pop(name, None) is not None:
            chosen.pop("preset", None)
    return chosen


def basics(form: Form, data: Dataset) -> None:
    for name in _components(form, data):
        with st.container(gap="xsmall"):
            form.component(name)
    needed = _needed(form, data)
    for name in filter(needed.get, needed):
        form.field(name, placeholder=str(SUGGESTED.get(name, "any")))
    if needed["size"]:
        _state_count(form, data)


def _state_count(form: Form, data: Dataset) -> None:
    """Of a searcher that ends by itself, such as the exhaustive one."""
    if form.component_of("searcher").load().generations is None and not form.error:
        with reporting():
            plan = Plan(data, RunConfig.of(wanted(dict(form.values), data)))
            counts = map(plan.searcher.planned_evaluations, plan.problems(plan.evaluator(plan.main.search)))
            if count := sum(filter(None, counts)):
                again = f", and as many in each of {len(plan.outer)} outer searches" if plan.outer else ""
                st.info(f"This will score {count:,} subsets{again}.", icon=":material/calculate:")


def advanced(form: Form, data: Dataset) -> None:
    """Built only while open: a list of 20,000 features takes time to send."""
    if form.error and form.error.field not in (*UP_FRONT, None):
        st.session_state[f"{form.key}.advanced"] = True
    section = st.expander("Advanced", key=f"{form.key}.advanced", on_change="rerun", icon=":material/tune:")
    if not section.open:
        if hidden := [label_of(name).lower() for name in form.values if name not in UP_FRONT]:
            st.caption(markdown(f"Set under Advanced: {', '.join(hidden)}"))
        return
    with section:
        labels = {name: preset.label for name, preset in PRESETS.items()}
        form.labelled("preset", labels, form.get("preset"), index=None, placeholder="none")
        constraints(form, data, data.features)
        form.field("objectives")
        rest = [name for name in form.declarations if name not in PLACED]
        scoring = ScoringSettings.declarations()
        _section("Search", form, [name for name in rest if name not in scoring])
        _section("Scoring", form, [name for name in rest if name in scoring])
        for name in _components(form, data):
            parameters = form.parameters(name)
            _section(form.component_of(name).label, parameters, list(parameters.declarations))
        st.button("Reset all settings", on_click=form.values.clear, type="tertiary", icon=":material/restart_alt:")


def _section(title: str, form: Form, names: list[str]) -> None:
    if names:
        st.markdown(f"**{title}**")
        form.fields(names)


def constraints(form: Form, data: Dataset, features: Sequence[str]) -> None:
    """Pinned and banned features, and costs."""
    form.field("include", features)
    form.field("exclude", features)
    costs = form.get("costs")
    if st.button(f"Feature costs: {len(costs):,} set" if costs else "Feature costs", icon=":material/payments:"):
        _edit_costs(form, data)


@st.dialog("Feature costs")
def _edit_costs(form: Form, data: Dataset) -> None:
    st.caption("With costs, the search looks for the cheapest subsets in place of the smallest.")
    costs = form.get("costs") or {}
    if upload := st.file_uploader("Upload two columns, feature and cost, or type below"):
        with reporting():
            costs = read_costs(upload, data)
    table = pd.DataFrame({"Feature": data.features, "Cost": [float(costs.get(name, 1)) for name in data.features]})
    edited = st.data_editor(
        table,
        disabled=["Feature"],
        hide_index=True,
        height=280,
        column_config={"Cost": st.column_config.NumberColumn(min_value=0, required=True)},
    )
    buttons = st.container(horizontal=True)
    if buttons.button("Use these costs", type="primary"):
        with reporting():
            form.set("costs", prices({name: cost for name, cost in edited.itertuples(index=False) if cost != 1}))
            st.rerun()
    if buttons.button("Use no costs"):
        form.set("costs", None)
        st.rerun()
