import numpy as np
import pytest
from smd_modulation import modulation

import smd_core as smd
from smd_core.testing import check_plugin


def test_it_keeps_the_contract():
    check_plugin("modulation")


def pulsing_noise(hertz):
    time = np.arange(32000) / 8000
    noise = np.random.default_rng(0).standard_normal(len(time))
    return smd.Window(noise * (1 + np.sin(2 * np.pi * hertz * time)), 8000)


def test_a_full_4_hz_pulse_holds_a_third_of_the_envelope_power():
    # 1 + sin has a power of 1.5, of which the sine has 0.5.
    assert modulation(pulsing_noise(4))[0] == pytest.approx(1 / 3, abs=0.04)


@pytest.mark.parametrize("hertz", [0.5, 16])
def test_other_rates_count_for_little(hertz):
    assert modulation(pulsing_noise(hertz))[0] < 0.08
