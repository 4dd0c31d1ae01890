// Package synthetic invents network flows, for the demo and for benchmarks. No record describes real traffic.
package synthetic

import (
	"bufio"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"time"
)

// The log covers 14 days. Validation takes days 8 and 9, and command-and-control begins with the test days.
const (
	Days = 14
	// DemoRecords puts about 21,000 records in the seven training days.
	DemoRecords = 42_112
)

// The first instant of the log and of its later periods.
var (
	Start      = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	ValidStart = Start.AddDate(0, 0, 7)
	TestStart  = Start.AddDate(0, 0, 9)
)

// disguised is the share of attacks that have the measurements of ordinary web traffic.
const disguised = 0.12

const header = "time,duration,packets_out,packets_in,bytes_out,bytes_in,packet_size_out,packet_size_in,bytes_per_second," +
	"packets_per_second,out_in_ratio,gap_mean,gap_deviation,syn_count,rst_count,fin_count,retransmissions,payload_entropy," +
	"flows_last_minute,hosts_last_minute,ports_last_minute,failed_share,off_hours,label\n"

// Write writes a CSV log of the given number of flows, in time order.
func Write(w io.Writer, records int, seed uint64) error {
	out := bufio.NewWriterSize(w, 1<<16)
	random := rand.New(rand.NewPCG(seed, 0xf10))
	if _, err := out.WriteString(header); err != nil {
		return err
	}
	var line []byte
	for i := range records {
		elapsed := (float64(i) + random.Float64()) / float64(records)
		at := Start.Add(time.Duration(elapsed * float64(Days*24*time.Hour)))
		line = appendFlow(line[:0], at, random)
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}

// appendFlow appends the line of a flow that began at the given time.
func appendFlow(line []byte, at time.Time, random *rand.Rand) []byte {
	b := choose(random, !at.Before(TestStart))
	label := b.label
	if label != web.label && random.Float64() < disguised {
		b = &web
	}
	line = at.AppendFormat(line, "2006-01-02T15:04:05.000Z")
	for _, x := range b.measure(random) {
		line = append(line, ',')
		line = strconv.AppendFloat(line, math.Round(x*1e4)/1e4, 'f', -1, 64)
	}
	line = append(line, ',')
	line = append(line, label...)
	return append(line, '\n')
}

// measure draws one flow, in the order of the header. The order of the draws fixes the log of a seed.
func (b *behaviour) measure(random *rand.Rand) [22]float64 {
	size := random.NormFloat64()                       // long flows have many packets
	draw := func(s spread, withSize float64) float64 { // withSize is the correlation of its logarithm with size
		z := withSize*size + math.Sqrt(1-withSize*withSize)*random.NormFloat64()
		return s.median * math.Exp(s.sigma*z)
	}
	chance := func(p float64) float64 { return math.Floor(random.Float64() + p) } // 1 with probability p, or 0

	const largestPacket = 1500
	seconds := draw(b.seconds, 0.7)
	out := math.Ceil(draw(b.packets, 0.8))
	in := math.Round(out * draw(b.replies, 0))
	failed := chance(b.failure)
	sizeOut := min(draw(b.sizeOut, 0), largestPacket)
	sizeIn := min(draw(b.sizeIn, 0.3), largestPacket)
	if in == 0 {
		sizeIn = 0
	}
	bytesOut := math.Round(out * sizeOut)
	bytesIn := math.Round(in * sizeIn)
	flows := math.Ceil(draw(b.flows, 0))
	gap := seconds / (out + in)
	gapDeviation := gap * draw(b.jitter, 0)

	retried := chance(0.5)
	syns := 1 + chance(0.05)
	fins := 1 + chance(0.6)
	if failed == 1 {
		syns += retried
		fins = 0
	}
	retransmissions := math.Floor(out * 0.02 * random.ExpFloat64())
	entropy := min(max(b.entropy+0.7*random.NormFloat64(), 0), 8)
	hosts := min(math.Round(draw(b.hosts, 0))+1, flows)
	ports := min(math.Ceil(draw(b.ports, 0)), flows)
	failedShare := min(b.failure*math.Exp(0.9*random.NormFloat64()), 1)
	offHours := chance(b.atNight)
	return [22]float64{
		seconds, out, in, bytesOut, bytesIn, sizeOut, sizeIn, (bytesOut + bytesIn) / seconds,
		(out + in) / seconds, bytesOut / (bytesIn + 1), gap, gapDeviation, syns, failed, fins, retransmissions, entropy,
		flows, hosts, ports, failedShare, offHours,
	}
}
