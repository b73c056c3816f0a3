"""What to know about a recording before fitting it, and what the fit will do about each thing."""

import numpy as np

from cofire.core.audit.coverage import excluded_neurons, missing_values, narrow_bins, sorted_trials, thin_conditions
from cofire.core.audit.finding import Finding
from cofire.core.audit.variability import suspect_variability
from cofire.core.errors import InputError
from cofire.core.models import model_class
from cofire.core.prepare import exclusions
from cofire.core.recording import Recording
from cofire.core.settings import parse_settings

__all__ = ["Finding", "audit"]


def audit(recording: Recording, trial_numbers: list[int] | None = None) -> list[Finding]:
    """The findings for a fit with default settings, gravest first.

    `trial_numbers` name the trials of a recording that does not know their names.
    """
    names = np.array(trial_numbers) if trial_numbers and not len(recording.trial) else recording.trial_names
    findings = [missing_values(recording)]
    try:
        if recording.is_profiles:
            model = model_class("profile")(recording, parse_settings({"model": "profile"}))
            findings.append(excluded_neurons(recording, model.excluded))
        else:
            excluded = exclusions(recording)
            findings.append(excluded_neurons(recording, excluded))
            findings += [thin_conditions(recording), sorted_trials(recording), narrow_bins(recording)]
            usable = np.setdiff1d(np.arange(len(recording.neuron)), list(excluded))
            findings += suspect_variability(recording, usable, names)
    except InputError as error:
        findings.append(Finding("unfit", "stop", "No fit as it stands", [str(error)], "The fit will not start."))
    return sorted((f for f in findings if f.items), key=lambda f: ("stop", "check", "handled").index(f.level))
