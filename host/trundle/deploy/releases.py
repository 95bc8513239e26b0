"""Which MicroPython to use on each chip."""

OLDEST_RELEASE = (1, 26)  # the first with machine.Encoder
RELEASE = "v1.29.0"

_BOARDS = {"esp32": "ESP32_GENERIC", "esp32s3": "ESP32_GENERIC_S3", "esp32c3": "ESP32_GENERIC_C3"}


def download_advice(chip: str = "esp32") -> str:
    return f"download {RELEASE} (.bin) from https://micropython.org/download/{_BOARDS[chip]}/"
