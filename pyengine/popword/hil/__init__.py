"""Hardware in the loop: the same audio through a device and the host engine, compared."""

from popword.hil.boards import BOARDS, Board
from popword.hil.comparison import Comparison, Difference, Rig, connect, junit_xml
from popword.hil.device import Costs, Device

__all__ = [
    "BOARDS",
    "Board",
    "Comparison",
    "Costs",
    "Device",
    "Difference",
    "Rig",
    "connect",
    "junit_xml",
]
