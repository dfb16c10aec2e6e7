"""bfloat16 nearly halves a step where the processor has it, and is very slow where it has not."""

import torch


def quick_precision(wanted: bool = True) -> torch.autocast:
    supported = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast("cpu", torch.bfloat16, enabled=wanted and supported)
