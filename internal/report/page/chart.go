package page

import (
	"bytes"
	"fmt"
	"html/template"
	"image/color"
	"math"
	"regexp"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// palette is Okabe and Ito's, which colour-blind readers can tell apart.
var palette = []color.RGBA{
	{R: 0x00, G: 0x72, B: 0xb2, A: 0xff}, // blue
	{R: 0xd5, G: 0x5e, B: 0x00, A: 0xff}, // vermilion
	{R: 0x00, G: 0x9e, B: 0x73, A: 0xff}, // green
	{R: 0xcc, G: 0x79, B: 0xa7, A: 0xff}, // purple
	{R: 0xe6, G: 0x9f, B: 0x00, A: 0xff}, // orange
	{R: 0x56, G: 0xb4, B: 0xe9, A: 0xff}, // sky blue
	{R: 0x00, G: 0x00, B: 0x00, A: 0xff}, // black
	{R: 0x88, G: 0x88, B: 0x88, A: 0xff}, // grey
}

// Places in the palette.
const (
	blue      = 0
	vermilion = 1
	green     = 2
	black     = 6
	grey      = 7
)

// Chart is a plot of lines. Its legend is HTML, so no text from a log enters the drawing.
type Chart struct {
	Title, Caption string
	X, Y           Axis
	Series         []Series
	Marks          []float64 // vertical lines
}

// Axis is one axis of a chart.
type Axis struct {
	Label      string
	Log, Share bool // a share runs from 0 to 1
	Ticks      plot.Ticker
}

// Series is one line of a chart.
type Series struct {
	Name   string
	Points plotter.XYs
	Dots   bool
	Guide  bool // a dashed grey line
	Colour int  // a place in the palette
}

func (s *Series) add(x, y float64) { s.Points = append(s.Points, plotter.XY{X: x, Y: y}) }

func (s Series) colour() color.RGBA {
	if s.Guide {
		return palette[grey]
	}
	return palette[s.Colour%len(palette)]
}

// CSS is the series' colour, for its legend.
func (s Series) CSS() string {
	c := s.colour()
	return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
}

// shows reports whether x has a place on the axis.
func (a Axis) shows(x float64) bool {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return false
	}
	return x > 0 || !a.Log
}

// decades labels powers of ten, and the steps between them if there are few.
func decades(low, high float64) []plot.Tick {
	span := math.Log10(high / low)
	labelAll := span < 2
	powersPerLabel := int(1 + span/6)
	var ticks []plot.Tick
	for power := math.Floor(math.Log10(low)); power <= math.Log10(high); power++ {
		for _, step := range []float64{1, 2, 5} {
			tick := plot.Tick{Value: step * math.Pow(10, power)}
			isMajor := step == 1 && int(power)%powersPerLabel == 0
			if isMajor || labelAll {
				tick.Label = strconv.FormatFloat(tick.Value, 'g', 6, 64)
			}
			ticks = append(ticks, tick)
		}
	}
	return ticks
}

// apply styles a plot's axis, whose range the points have already set.
func (a Axis) apply(axis *plot.Axis) {
	const logMargin = 1.2
	typeface := font.Font{Typeface: "Liberation", Variant: "Sans", Size: 10}
	axis.Label.Text = a.Label
	axis.Label.TextStyle.Font = typeface
	axis.Tick.Label.Font = typeface
	switch {
	case a.Log:
		axis.Min /= logMargin
		axis.Max *= logMargin
		axis.Scale = plot.LogScale{}
		axis.Tick.Marker = plot.TickerFunc(decades)
	case a.Share:
		axis.Min, axis.Max = 0, 1
	}
	if a.Ticks != nil {
		axis.Tick.Marker = a.Ticks
	}
}

// SVG draws the chart, or returns nothing if it has no points.
func (c *Chart) SVG() (template.HTML, error) {
	if !c.hasData() {
		return "", nil
	}
	p := plot.New()
	p.Add(paleGrid())
	for _, s := range c.Series {
		if err := c.addSeries(p, s); err != nil {
			return "", err
		}
	}
	c.Y.apply(&p.Y) // before the marks, which span it
	for _, x := range c.Marks {
		mark := Series{Guide: true}
		mark.add(x, p.Y.Min)
		mark.add(x, p.Y.Max)
		if err := c.addSeries(p, mark); err != nil {
			return "", err
		}
	}
	c.X.apply(&p.X) // after the marks, which may widen it
	return inlineSVG(p)
}

// hasData reports whether the chart would show more than guides.
func (c *Chart) hasData() bool {
	return slices.ContainsFunc(c.Series, func(s Series) bool {
		return !s.Guide && len(c.visiblePoints(s)) > 0
	})
}

func (c *Chart) visiblePoints(s Series) plotter.XYs {
	var visible plotter.XYs
	for _, point := range s.Points {
		if c.X.shows(point.X) && c.Y.shows(point.Y) {
			visible = append(visible, point)
		}
	}
	return visible
}

func paleGrid() *plotter.Grid {
	pale := color.Gray{Y: 0xe8}
	grid := plotter.NewGrid()
	grid.Vertical.Color = pale
	grid.Horizontal.Color = pale
	return grid
}

func (c *Chart) addSeries(p *plot.Plot, s Series) error {
	points := c.visiblePoints(s)
	if len(points) == 0 {
		return nil
	}
	line, dots, err := plotter.NewLinePoints(points)
	if err != nil {
		return err
	}
	line.Color = s.colour()
	line.Width = 1.5
	if s.Guide {
		line.Dashes = []vg.Length{3, 3}
		line.Width = 1
	}
	p.Add(line)
	if s.Dots || len(points) == 1 {
		dots.Color = s.colour()
		dots.Shape = draw.CircleGlyph{}
		p.Add(dots)
	}
	return nil
}

var (
	svgPreamble = regexp.MustCompile(`(?s)^.*?<svg width="[^"]*" height="[^"]*"`)
	svgDigits   = regexp.MustCompile(`(\d\.\d\d)\d+([,LMA ])`)
)

// inlineSVG draws a plot as an element of a page: with no preamble or fixed size, and two decimals in coordinates.
func inlineSVG(p *plot.Plot) (template.HTML, error) {
	canvas := vgsvg.New(330, 220)
	p.Draw(draw.Crop(draw.New(canvas), 2, -10, 2, -4))
	var out bytes.Buffer
	if _, err := canvas.WriteTo(&out); err != nil {
		return "", err
	}
	text := svgPreamble.ReplaceAll(out.Bytes(), []byte(`<svg role="img"`))
	text = svgDigits.ReplaceAll(text, []byte("$1$2"))
	return template.HTML(text), nil //nolint:gosec // it holds numbers and our own labels only
}
