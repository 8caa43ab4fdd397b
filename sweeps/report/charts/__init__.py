"""Each chart is described once, as marks, and drawn either as SVG or with matplotlib."""
