"""Plots. pyqtgraph is slow to import, so only the parts of the window that open later import this."""

from typing import Any

import pyqtgraph

_GREY = "#8a8a8a"  # readable on both themes


def plot(name: str, height: int) -> Any:
    widget = pyqtgraph.PlotWidget(background=None, enableMenu=False)
    widget.setAccessibleName(name)
    widget.setFixedHeight(height)
    widget.setMouseEnabled(False, False)
    widget.hideButtons()
    for side in ("left", "bottom"):
        axis = widget.getAxis(side)
        axis.setPen(_GREY)
        axis.setTextPen(_GREY)
        axis.enableAutoSIPrefix(False)
    return widget


def base_line(value: float) -> Any:
    pen = pyqtgraph.mkPen(_GREY, dash=[4, 4])
    return pyqtgraph.InfiniteLine(
        value, angle=0, pen=pen, label="base model", labelOpts={"color": _GREY, "position": 0.85}
    )
