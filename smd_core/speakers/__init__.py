"""Who speaks when: turns from a diarizer or an RTTM file, and a timeline cut by them."""

from smd_core.speakers.pieces import by_speaker
from smd_core.speakers.turns import diarize, find_turns, read_turns, turn_file

__all__ = ["by_speaker", "diarize", "find_turns", "read_turns", "turn_file"]
