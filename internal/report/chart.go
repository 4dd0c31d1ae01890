package report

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
	{0x00, 0x72, 0xb2, 0xff}, {0xd5, 0x5e, 0x00, 0xff}, {0x00, 0x9e, 0x73, 0xff}, {0xcc, 0x79, 0xa7, 0xff},
	{0xe6, 0x9f, 0x00, 0xff}, {0x56, 0xb4, 0xe9, 0xff}, {0x00, 0x00, 0x00, 0xff}, {0x88, 0x88, 0x88, 0xff},
}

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
	Colour int
}

func (s *Series) add(x, y float64) { s.Points = append(s.Points, plotter.XY{X: x, Y: y}) }

func (s Series) colour() color.RGBA {
	if s.Guide {
		return palette[len(palette)-1]
	}
	return palette[s.Colour%len(palette)]
}

// CSS is the series' colour, for its legend.
func (s Series) CSS() string {
	c := s.colour()
	return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
}

func (a Axis) shows(x float64) bool { return x-x == 0 && (x > 0 || !a.Log) }

// decades labels powers of ten, and the steps between them if there are few.
func decades(low, high float64) (ticks []plot.Tick) {
	span := math.Log10(high / low)
	for power := math.Floor(math.Log10(low)); power <= math.Log10(high); power++ {
		for _, step := range []float64{1, 2, 5} {
			tick := plot.Tick{Value: step * math.Pow(10, power)}
			if step == 1 && int(power)%int(1+span/6) == 0 || span < 2 {
				tick.Label = strconv.FormatFloat(tick.Value, 'g', 6, 64)
			}
			ticks = append(ticks, tick)
		}
	}
	return ticks
}

func (a Axis) apply(axis *plot.Axis) {
	typeface := font.Font{Typeface: "Liberation", Variant: "Sans", Size: 10}
	axis.Label.Text, axis.Label.TextStyle.Font, axis.Tick.Label.Font = a.Label, typeface, typeface
	switch {
	case a.Log:
		axis.Min, axis.Max = axis.Min/1.2, axis.Max*1.2
		axis.Scale, axis.Tick.Marker = plot.LogScale{}, plot.TickerFunc(decades)
	case a.Share:
		axis.Min, axis.Max = 0, 1
	}
	if a.Ticks != nil {
		axis.Tick.Marker = a.Ticks
	}
}

var (
	svgPreamble = regexp.MustCompile(`(?s)^.*?<svg width="[^"]*" height="[^"]*"`)
	svgDigits   = regexp.MustCompile(`(\d\.\d\d)\d+([,LMA ])`)
)

// SVG draws the chart, or returns nothing if it has no points.
func (c *Chart) SVG() (template.HTML, error) {
	p, grid, drawn := plot.New(), plotter.NewGrid(), false
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{0xe8}, color.Gray{0xe8}
	p.Add(grid)
	add := func(s Series) error {
		points := slices.DeleteFunc(slices.Clone(s.Points), func(xy plotter.XY) bool { return !c.X.shows(xy.X) || !c.Y.shows(xy.Y) })
		line, dots, err := plotter.NewLinePoints(points)
		if err != nil || len(points) == 0 {
			return err
		}
		line.Color, line.Width, dots.Color, dots.Shape = s.colour(), 1.5, s.colour(), draw.CircleGlyph{}
		if drawn = drawn || !s.Guide; s.Guide {
			line.Dashes, line.Width = []vg.Length{3, 3}, 1
		}
		if p.Add(line); s.Dots || len(points) == 1 {
			p.Add(dots)
		}
		return nil
	}
	for _, s := range c.Series {
		if err := add(s); err != nil {
			return "", err
		}
	}
	if !drawn {
		return "", nil
	}
	c.Y.apply(&p.Y)
	for _, x := range c.Marks {
		if err := add(Series{Points: plotter.XYs{{X: x, Y: p.Y.Min}, {X: x, Y: p.Y.Max}}, Guide: true}); err != nil {
			return "", err
		}
	}
	c.X.apply(&p.X)
	canvas := vgsvg.New(330, 220)
	p.Draw(draw.Crop(draw.New(canvas), 2, -10, 2, -4))
	var out bytes.Buffer
	if _, err := canvas.WriteTo(&out); err != nil {
		return "", err
	}
	text := svgDigits.ReplaceAll(svgPreamble.ReplaceAll(out.Bytes(), []byte(`<svg role="img"`)), []byte("$1$2"))
	return template.HTML(text), nil //nolint:gosec // it holds numbers and our own labels only
}
