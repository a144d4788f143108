"""Describes the model, its inputs and the switches that are set."""

import os
from collections import Counter
from collections.abc import Mapping
from typing import Any, Dict, Iterable, Iterator, List, Optional, Tuple

MOST_ITEMS = 8

Batch = Tuple[Any, Any]
"""The dtype and device of a model's first input."""


def tensors_in(torch: Any, value: Any, depth: int = 3) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif depth and isinstance(value, (tuple, list, Mapping)):
        items = list(value.values()) if isinstance(value, Mapping) else value
        for item in items[:MOST_ITEMS]:
            yield from tensors_in(torch, item, depth - 1)


def node_of(torch: Any, value: Any) -> Any:
    """The autograd node of the first tensor in the value that has one."""
    nodes = (tensor.grad_fn for tensor in tensors_in(torch, value))
    return next((node for node in nodes if node is not None), None)


def is_model(torch: Any, called: Any) -> bool:
    """Losses and image transforms are modules too, but have no weights. A compiled function counts as a model."""
    if not isinstance(called, torch.nn.Module):
        return True
    has_weights = next(called.parameters(), None) is not None or bool(called.state_dict())
    return has_weights and not isinstance(called, torch.nn.modules.loss._Loss)


def passes_cache(kwargs: Dict[str, Any]) -> bool:
    """A language model that writes text is handed all that it has worked out so far, as in past_key_values."""
    return any(
        ("past" in name or "cache" in name) and value is not None and value is not False
        for name, value in kwargs.items()
    )


def dtype_name(dtype: Any) -> str:
    return str(dtype).replace("torch.", "")


def autocast_is_on(torch: Any) -> bool:
    try:
        return any(torch.is_autocast_enabled(device) for device in ("cuda", "cpu", "xpu", "mps"))
    except (TypeError, RuntimeError):  # Before 2.4 it takes no device, and not every release knows all four.
        return bool(torch.is_autocast_enabled() or getattr(torch, "is_autocast_cpu_enabled", bool)())


def describe_model(
    torch: Any, models: List[Any], more_weights: Iterable[Any], batch: Optional[Batch]
) -> Dict[str, Any]:
    """Device and dtype are those of most of the weights, or of the batch when no weights were seen."""
    modules = [model for model in models if isinstance(model, torch.nn.Module)]
    weights = {id(weight): weight for module in modules for weight in module.parameters()}
    weights.update((id(weight), weight) for weight in more_weights)
    devices: "Counter[str]" = Counter()
    dtypes: "Counter[str]" = Counter()
    for weight in weights.values():
        devices[str(weight.device)] += weight.numel()
        dtypes[dtype_name(weight.dtype)] += weight.numel()
    largest = max(modules, key=lambda module: sum(weight.numel() for weight in module.parameters()), default=None)
    parts = [part for module in modules for part in module.modules()]
    batch_dtype, batch_device = (dtype_name(batch[0]), str(batch[1])) if batch else (None, None)
    # Offloading keeps most weights in main memory between their turns on the GPU, where the batch is.
    offloaded = _commonest(devices) in ("cpu", "meta") and batch_device not in (None, "cpu")
    return {
        "name": None if largest is None else type(getattr(largest, "_orig_mod", largest)).__name__,
        "parameters": sum(devices.values()) or None,
        "device": batch_device if offloaded or not devices else _commonest(devices),
        "dtype": _commonest(dtypes) or batch_dtype,
        "batch_device": batch_device,
        "batch_dtype": batch_dtype,
        "convolutions": any(isinstance(part, torch.nn.modules.conv._ConvNd) for part in parts),
        "data_parallel_gpus": max(
            (len(p.device_ids) for p in parts if isinstance(p, torch.nn.DataParallel)), default=0
        ),
    }


def describe_switches(torch: Any) -> Dict[str, Any]:
    distributed = torch.distributed.is_available() and torch.distributed.is_initialized()
    return {
        "torch": str(torch.__version__),
        "cudnn_benchmark": bool(torch.backends.cudnn.benchmark),
        "deterministic": bool(getattr(torch, "are_deterministic_algorithms_enabled", bool)()),
        "launch_blocking": os.environ.get("CUDA_LAUNCH_BLOCKING") == "1",
        "threads": torch.get_num_threads(),
        "cores": os.cpu_count(),
        "processes": torch.distributed.get_world_size() if distributed else 1,
    }


def describe_card(torch: Any, device: Any) -> Dict[str, Any]:
    if device.type not in ("cuda", "xpu"):
        return {}
    card = getattr(torch, device.type).get_device_properties(device)
    uuid = getattr(card, "uuid", None)
    return {"card": card.name, "card_bytes": card.total_memory, "card_uuid": None if uuid is None else str(uuid)}


def _commonest(counts: "Counter[str]") -> Optional[str]:
    return counts.most_common(1)[0][0] if counts else None
