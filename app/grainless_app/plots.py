"""Plots, for the window and for `grainless ablate`. pyqtgraph is slow to import, so import this late."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyqtgraph
from PySide6.QtCore import QBuffer
from PySide6.QtWidgets import QApplication

_GREY = "#8a8a8a"  # readable on both themes
_CURVE_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7")  # Okabe and Ito's, for colour-blind readers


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


def dotted_curve(points: Sequence[tuple[float, float]], colour: str, name: str | None = None) -> Any:
    dots = {"symbol": "o", "symbolSize": 5, "symbolPen": None, "symbolBrush": colour}
    pen = pyqtgraph.mkPen(colour, width=2)
    return pyqtgraph.PlotDataItem(np.array(points), name=name, pen=pen, antialias=True, **dots)


def base_line(value: float) -> Any:
    pen = pyqtgraph.mkPen(_GREY, dash=[4, 4])
    return pyqtgraph.InfiniteLine(
        value, angle=0, pen=pen, label="base model", labelOpts={"color": _GREY, "position": 0.85}
    )


def curves_png(curves: Mapping[str, Sequence[tuple[float, float]]], across: str, up: str) -> bytes:
    """A chart of named curves, as a file's contents. It needs no screen."""
    if QApplication.instance() is None:
        QApplication(["grainless", "-platform", "offscreen"] if sys.platform == "linux" else [])
    chart = plot(up, 480)
    chart.setFixedWidth(800)
    chart.setBackground("white")
    chart.setLabels(bottom=across, left=up)
    chart.showGrid(y=True, alpha=0.2)
    chart.addLegend(offset=(-20, -20), labelTextColor="black", brush="white")
    for (name, points), colour in zip(curves.items(), _CURVE_COLOURS, strict=True):
        chart.addItem(dotted_curve(points, colour, name))
    chart.grab().save(file := QBuffer(), "PNG")
    return bytes(file.data().data())
