"""A pin that measures a voltage."""

from machine import ADC, Pin


class Voltmeter:
    def __init__(self, pin: int) -> None:
        self._adc = ADC(Pin(pin), atten=ADC.ATTN_11DB)

    def millivolts(self) -> int:
        """The median of three samples: a Sharp's LED puts spikes on the supply."""
        one, two, three = self._adc.read_uv(), self._adc.read_uv(), self._adc.read_uv()
        return max(min(one, two), min(max(one, two), three)) // 1000
