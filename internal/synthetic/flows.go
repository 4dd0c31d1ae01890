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

// spread is a log-normal quantity.
type spread struct{ median, sigma float64 }

// behaviour is a kind of traffic.
type behaviour struct {
	label                     string
	weight                    float64
	seconds, packets          spread
	sizeOut, sizeIn, replies  spread // bytes in a packet each way, and packets in for each one out
	flows, hosts, ports       spread // of the same source in the last minute
	jitter                    spread // of the gaps between packets
	failure, entropy, atNight float64
}

var (
	web    = behaviour{"normal", 52, spread{2, 1.4}, spread{14, 1.1}, spread{210, 0.5}, spread{950, 0.35}, spread{1.5, 0.5}, spread{9, 0.9}, spread{4, 0.7}, spread{1.5, 0.4}, spread{1.3, 0.5}, 0.03, 7.2, 0.12}
	lookup = behaviour{"normal", 24, spread{0.04, 1.1}, spread{1.3, 0.4}, spread{72, 0.2}, spread{150, 0.5}, spread{1, 0.1}, spread{16, 1}, spread{1.4, 0.4}, spread{1.1, 0.2}, spread{0.4, 0.8}, 0.06, 4.6, 0.25}
	shell  = behaviour{"normal", 7, spread{60, 1.7}, spread{110, 1.4}, spread{105, 0.3}, spread{220, 0.7}, spread{1, 0.3}, spread{2, 0.8}, spread{1.4, 0.5}, spread{1.2, 0.3}, spread{2.4, 0.5}, 0.08, 7.6, 0.15}
	backup = behaviour{"normal", 4, spread{45, 1.3}, spread{2500, 1.3}, spread{1250, 0.15}, spread{70, 0.3}, spread{0.5, 0.3}, spread{2, 0.7}, spread{1.2, 0.3}, spread{1.1, 0.2}, spread{0.5, 0.5}, 0.02, 6.4, 0.7}
	health = behaviour{"normal", 10.6, spread{0.1, 1.2}, spread{3, 0.6}, spread{75, 0.35}, spread{110, 0.6}, spread{0.9, 0.3}, spread{45, 0.8}, spread{18, 0.9}, spread{2.5, 0.7}, spread{0.3, 0.7}, 0.18, 4, 0.4}

	scan       = behaviour{"port-scan", 0.8, spread{0.02, 1.2}, spread{1.6, 0.5}, spread{60, 0.2}, spread{60, 0.3}, spread{0.6, 0.5}, spread{90, 0.9}, spread{5, 1.2}, spread{28, 0.9}, spread{0.3, 0.7}, 0.6, 3.2, 0.4}
	guessing   = behaviour{"brute-force", 0.6, spread{3, 0.6}, spread{17, 0.35}, spread{115, 0.25}, spread{170, 0.35}, spread{1, 0.2}, spread{22, 0.7}, spread{1.3, 0.4}, spread{1.1, 0.2}, spread{0.8, 0.5}, 0.3, 7.4, 0.4}
	flood      = behaviour{"flood", 0.55, spread{1.2, 1.2}, spread{25, 1}, spread{260, 0.5}, spread{500, 0.7}, spread{0.45, 0.6}, spread{110, 0.8}, spread{1.2, 0.3}, spread{1.1, 0.2}, spread{0.6, 0.6}, 0.15, 6.3, 0.3}
	theft      = behaviour{"exfiltration", 0.45, spread{25, 1.2}, spread{260, 1.1}, spread{900, 0.35}, spread{110, 0.6}, spread{0.6, 0.35}, spread{4, 0.8}, spread{2, 0.6}, spread{1.3, 0.3}, spread{1.1, 0.5}, 0.02, 7.6, 0.45}
	controlled = behaviour{"command-and-control", 0.6, spread{1.2, 0.7}, spread{9, 0.5}, spread{250, 0.4}, spread{700, 0.4}, spread{1.2, 0.3}, spread{5, 0.7}, spread{3, 0.6}, spread{1.4, 0.4}, spread{0.7, 0.4}, 0.02, 7.3, 0.3}

	// The last one is absent before the test days.
	behaviours = []behaviour{web, lookup, shell, backup, health, scan, guessing, flood, theft, controlled}
)

// disguised is the share of attacks that have the measurements of ordinary web traffic.
const disguised = 0.12

const header = "time,duration,packets_out,packets_in,bytes_out,bytes_in,packet_size_out,packet_size_in,bytes_per_second," +
	"packets_per_second,out_in_ratio,gap_mean,gap_deviation,syn_count,rst_count,fin_count,retransmissions,payload_entropy," +
	"flows_last_minute,hosts_last_minute,ports_last_minute,failed_share,off_hours,label\n"

// Write writes a CSV log of the given number of flows, in time order.
func Write(w io.Writer, records int, seed uint64) error {
	out, random := bufio.NewWriterSize(w, 1<<16), rand.New(rand.NewPCG(seed, 0xf10))
	line := []byte(header)
	for i := range records {
		if _, err := out.Write(line); err != nil {
			return err
		}
		at := Start.Add(time.Duration((float64(i) + random.Float64()) / float64(records) * float64(Days*24*time.Hour)))
		b := choose(random, !at.Before(TestStart))
		label := b.label
		if label != web.label && random.Float64() < disguised {
			b = &web
		}
		line = at.AppendFormat(line[:0], "2006-01-02T15:04:05.000Z")
		for _, x := range b.measure(random) {
			line = strconv.AppendFloat(append(line, ','), math.Round(x*1e4)/1e4, 'f', -1, 64)
		}
		line = append(append(append(line, ','), label...), '\n')
	}
	if _, err := out.Write(line); err != nil {
		return err
	}
	return out.Flush()
}

func choose(random *rand.Rand, inTest bool) *behaviour {
	total := 100.0
	if inTest {
		total += controlled.weight
	}
	left := total * random.Float64()
	for k := range behaviours {
		if left -= behaviours[k].weight; left < 0 {
			return &behaviours[k]
		}
	}
	return &web
}

func (b *behaviour) measure(random *rand.Rand) [22]float64 {
	size := random.NormFloat64() // long flows have many packets
	draw := func(s spread, withSize float64) float64 {
		return s.median * math.Exp(s.sigma*(withSize*size+math.Sqrt(1-withSize*withSize)*random.NormFloat64()))
	}
	chance := func(p float64) float64 { return math.Floor(random.Float64() + p) }
	seconds, out := draw(b.seconds, 0.7), math.Ceil(draw(b.packets, 0.8))
	in, failed := math.Round(out*draw(b.replies, 0)), chance(b.failure)
	sizeOut, sizeIn := min(draw(b.sizeOut, 0), 1500), min(draw(b.sizeIn, 0.3), 1500)*min(in, 1)
	bytesOut, bytesIn, gap := math.Round(out*sizeOut), math.Round(in*sizeIn), seconds/(out+in)
	flows := math.Ceil(draw(b.flows, 0))
	return [22]float64{
		seconds, out, in, bytesOut, bytesIn, sizeOut, sizeIn, (bytesOut + bytesIn) / seconds,
		(out + in) / seconds, bytesOut / (bytesIn + 1), gap, gap * draw(b.jitter, 0),
		1 + failed*chance(0.5) + chance(0.05), failed, (1 - failed) * (1 + chance(0.6)), math.Floor(out * 0.02 * random.ExpFloat64()),
		min(max(b.entropy+0.7*random.NormFloat64(), 0), 8),
		flows, min(math.Round(draw(b.hosts, 0))+1, flows), min(math.Ceil(draw(b.ports, 0)), flows),
		min(b.failure*math.Exp(0.9*random.NormFloat64()), 1), chance(b.atNight),
	}
}
