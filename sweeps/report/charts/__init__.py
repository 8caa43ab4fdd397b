"""Each chart is described once, as marks, and drawn as SVG, as PDF or with matplotlib."""
