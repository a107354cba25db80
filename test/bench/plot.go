package main

import (
	"cmp"
	"fmt"
	"html"
	"math"
	"slices"
	"strings"
)

const (
	panelWidth, plotHeight = 280, 250
	axisLeft, axisRight    = 44, 256
	axisTop, axisBottom    = 56.0, 206.0
)

var (
	panels = []row{{coldSeconds, "Cold sync (s)"}, {coldCPUSeconds, "Operator CPU (s)"}, {coldPeakMiB, "Peak memory (MiB)"}}
	// These colours can be told apart with colour blindness.
	colours = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7"}
)

// plot draws the cost of the cold sync against the number of dashboards, with a line for each contender.
// The background is opaque so that it can be read on a dark page.
func plot(results []result) string {
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="12">
<title>Cost of a cold sync against the number of dashboards</title>
<rect width="%[1]d" height="%[2]d" fill="#fff"/>
`, panelWidth*len(panels), plotHeight)

	var lines []line
	operators := 0
	for i, own := range groupBy(results, func(r result) string { return r.Contender }) {
		slices.SortFunc(own, func(a, b result) int { return cmp.Compare(a.Dashboards, b.Dashboards) })
		colour := "#888"
		if own[0].Contender != floor.name {
			colour = colours[operators%len(colours)]
			operators++
		}
		lines = append(lines, line{colour, own})
		x := axisLeft + i*140
		fmt.Fprintf(&svg, `<circle cx="%d" cy="14" r="5" fill="%s"/><text x="%d" y="18">%s</text>`+"\n", x, colour, x+10, html.EscapeString(own[0].Contender))
	}
	for i, panel := range panels {
		fmt.Fprintf(&svg, `<g transform="translate(%d 0)">`+"\n", i*panelWidth)
		drawPanel(&svg, panel, lines)
		svg.WriteString("</g>\n")
	}
	return svg.String() + "</svg>\n"
}

type line struct {
	colour  string
	results []result
}

func drawPanel(svg *strings.Builder, panel row, lines []line) {
	var largest, highest float64
	for _, line := range lines {
		for _, r := range line.results {
			largest, highest = max(largest, float64(r.Dashboards)), max(highest, r.Figures[panel.figure])
		}
	}
	across, up := ticks(largest), ticks(highest)
	x := func(size float64) float64 { return axisLeft + size/slices.Max(across)*(axisRight-axisLeft) }
	y := func(value float64) float64 { return axisBottom - value/slices.Max(up)*(axisBottom-axisTop) }

	fmt.Fprintf(svg, `<text x="%d" y="%g" font-weight="bold">%s</text>`+"\n", axisLeft, axisTop-12, panel.label)
	fmt.Fprintf(svg, `<text x="%d" y="%g" text-anchor="middle" fill="#555">%ss</text>`+"\n", (axisLeft+axisRight)/2, axisBottom+34, nounOf(lines[0].results[0].Scenario))
	for _, tick := range up {
		fmt.Fprintf(svg, `<path d="M%d %.1fH%d" stroke="#ddd"/><text x="%d" y="%.1f" text-anchor="end" fill="#555">%s</text>`+"\n",
			axisLeft, y(tick), axisRight, axisLeft-6, y(tick)+4, rounded(tick))
	}
	for _, tick := range across {
		fmt.Fprintf(svg, `<text x="%.1f" y="%g" text-anchor="middle" fill="#555">%s</text>`+"\n", x(tick), axisBottom+17, rounded(tick))
	}
	for _, line := range lines {
		var points []string
		for _, r := range line.results {
			if value, measured := r.Figures[panel.figure]; measured {
				points = append(points, fmt.Sprintf("%.1f,%.1f", x(float64(r.Dashboards)), y(value)))
				fmt.Fprintf(svg, `<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`, x(float64(r.Dashboards)), y(value), line.colour)
			}
		}
		if len(points) > 0 {
			fmt.Fprintf(svg, `<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`+"\n", strings.Join(points, " "), line.colour)
		}
	}
}

// ticks returns round values from 0 to at least highest, in at most four steps.
func ticks(highest float64) []float64 {
	highest = cmp.Or(highest, 1)
	magnitude := math.Pow(10, math.Floor(math.Log10(highest/4)))
	factors := []float64{1, 2, 2.5, 5, 10}
	step := magnitude * factors[slices.IndexFunc(factors, func(f float64) bool { return 4*f*magnitude >= highest })]
	values := []float64{0}
	for n := 1.0; values[len(values)-1] < highest; n++ {
		values = append(values, n*step)
	}
	return values
}
