package synthetic

import (
	"math/rand/v2"
)

// spread is a log-normal quantity.
type spread struct{ median, sigma float64 }

// behaviour is a kind of traffic.
type behaviour struct {
	label                     string
	weight                    float64 // in percent of the flows before the test days
	seconds, packets          spread
	sizeOut, sizeIn, replies  spread // bytes in a packet each way, and packets in for each one out
	flows, hosts, ports       spread // of the same source in the last minute
	jitter                    spread // of the gaps between packets
	failure, entropy, atNight float64
}

var (
	web = behaviour{
		label:   "normal",
		weight:  52,
		seconds: spread{median: 2, sigma: 1.4},
		packets: spread{median: 14, sigma: 1.1},
		sizeOut: spread{median: 210, sigma: 0.5},
		sizeIn:  spread{median: 950, sigma: 0.35},
		replies: spread{median: 1.5, sigma: 0.5},
		flows:   spread{median: 9, sigma: 0.9},
		hosts:   spread{median: 4, sigma: 0.7},
		ports:   spread{median: 1.5, sigma: 0.4},
		jitter:  spread{median: 1.3, sigma: 0.5},
		failure: 0.03,
		entropy: 7.2,
		atNight: 0.12,
	}
	lookup = behaviour{
		label:   "normal",
		weight:  24,
		seconds: spread{median: 0.04, sigma: 1.1},
		packets: spread{median: 1.3, sigma: 0.4},
		sizeOut: spread{median: 72, sigma: 0.2},
		sizeIn:  spread{median: 150, sigma: 0.5},
		replies: spread{median: 1, sigma: 0.1},
		flows:   spread{median: 16, sigma: 1},
		hosts:   spread{median: 1.4, sigma: 0.4},
		ports:   spread{median: 1.1, sigma: 0.2},
		jitter:  spread{median: 0.4, sigma: 0.8},
		failure: 0.06,
		entropy: 4.6,
		atNight: 0.25,
	}
	shell = behaviour{
		label:   "normal",
		weight:  7,
		seconds: spread{median: 60, sigma: 1.7},
		packets: spread{median: 110, sigma: 1.4},
		sizeOut: spread{median: 105, sigma: 0.3},
		sizeIn:  spread{median: 220, sigma: 0.7},
		replies: spread{median: 1, sigma: 0.3},
		flows:   spread{median: 2, sigma: 0.8},
		hosts:   spread{median: 1.4, sigma: 0.5},
		ports:   spread{median: 1.2, sigma: 0.3},
		jitter:  spread{median: 2.4, sigma: 0.5},
		failure: 0.08,
		entropy: 7.6,
		atNight: 0.15,
	}
	backup = behaviour{
		label:   "normal",
		weight:  4,
		seconds: spread{median: 45, sigma: 1.3},
		packets: spread{median: 2500, sigma: 1.3},
		sizeOut: spread{median: 1250, sigma: 0.15},
		sizeIn:  spread{median: 70, sigma: 0.3},
		replies: spread{median: 0.5, sigma: 0.3},
		flows:   spread{median: 2, sigma: 0.7},
		hosts:   spread{median: 1.2, sigma: 0.3},
		ports:   spread{median: 1.1, sigma: 0.2},
		jitter:  spread{median: 0.5, sigma: 0.5},
		failure: 0.02,
		entropy: 6.4,
		atNight: 0.7,
	}
	health = behaviour{
		label:   "normal",
		weight:  10.6,
		seconds: spread{median: 0.1, sigma: 1.2},
		packets: spread{median: 3, sigma: 0.6},
		sizeOut: spread{median: 75, sigma: 0.35},
		sizeIn:  spread{median: 110, sigma: 0.6},
		replies: spread{median: 0.9, sigma: 0.3},
		flows:   spread{median: 45, sigma: 0.8},
		hosts:   spread{median: 18, sigma: 0.9},
		ports:   spread{median: 2.5, sigma: 0.7},
		jitter:  spread{median: 0.3, sigma: 0.7},
		failure: 0.18,
		entropy: 4,
		atNight: 0.4,
	}

	scan = behaviour{
		label:   "port-scan",
		weight:  0.8,
		seconds: spread{median: 0.02, sigma: 1.2},
		packets: spread{median: 1.6, sigma: 0.5},
		sizeOut: spread{median: 60, sigma: 0.2},
		sizeIn:  spread{median: 60, sigma: 0.3},
		replies: spread{median: 0.6, sigma: 0.5},
		flows:   spread{median: 90, sigma: 0.9},
		hosts:   spread{median: 5, sigma: 1.2},
		ports:   spread{median: 28, sigma: 0.9},
		jitter:  spread{median: 0.3, sigma: 0.7},
		failure: 0.6,
		entropy: 3.2,
		atNight: 0.4,
	}
	guessing = behaviour{
		label:   "brute-force",
		weight:  0.6,
		seconds: spread{median: 3, sigma: 0.6},
		packets: spread{median: 17, sigma: 0.35},
		sizeOut: spread{median: 115, sigma: 0.25},
		sizeIn:  spread{median: 170, sigma: 0.35},
		replies: spread{median: 1, sigma: 0.2},
		flows:   spread{median: 22, sigma: 0.7},
		hosts:   spread{median: 1.3, sigma: 0.4},
		ports:   spread{median: 1.1, sigma: 0.2},
		jitter:  spread{median: 0.8, sigma: 0.5},
		failure: 0.3,
		entropy: 7.4,
		atNight: 0.4,
	}
	flood = behaviour{
		label:   "flood",
		weight:  0.55,
		seconds: spread{median: 1.2, sigma: 1.2},
		packets: spread{median: 25, sigma: 1},
		sizeOut: spread{median: 260, sigma: 0.5},
		sizeIn:  spread{median: 500, sigma: 0.7},
		replies: spread{median: 0.45, sigma: 0.6},
		flows:   spread{median: 110, sigma: 0.8},
		hosts:   spread{median: 1.2, sigma: 0.3},
		ports:   spread{median: 1.1, sigma: 0.2},
		jitter:  spread{median: 0.6, sigma: 0.6},
		failure: 0.15,
		entropy: 6.3,
		atNight: 0.3,
	}
	theft = behaviour{
		label:   "exfiltration",
		weight:  0.45,
		seconds: spread{median: 25, sigma: 1.2},
		packets: spread{median: 260, sigma: 1.1},
		sizeOut: spread{median: 900, sigma: 0.35},
		sizeIn:  spread{median: 110, sigma: 0.6},
		replies: spread{median: 0.6, sigma: 0.35},
		flows:   spread{median: 4, sigma: 0.8},
		hosts:   spread{median: 2, sigma: 0.6},
		ports:   spread{median: 1.3, sigma: 0.3},
		jitter:  spread{median: 1.1, sigma: 0.5},
		failure: 0.02,
		entropy: 7.6,
		atNight: 0.45,
	}
	controlled = behaviour{
		label:   "command-and-control",
		weight:  0.6,
		seconds: spread{median: 1.2, sigma: 0.7},
		packets: spread{median: 9, sigma: 0.5},
		sizeOut: spread{median: 250, sigma: 0.4},
		sizeIn:  spread{median: 700, sigma: 0.4},
		replies: spread{median: 1.2, sigma: 0.3},
		flows:   spread{median: 5, sigma: 0.7},
		hosts:   spread{median: 3, sigma: 0.6},
		ports:   spread{median: 1.4, sigma: 0.4},
		jitter:  spread{median: 0.7, sigma: 0.4},
		failure: 0.02,
		entropy: 7.3,
		atNight: 0.3,
	}

	// The last one is absent before the test days.
	behaviours = []behaviour{web, lookup, shell, backup, health, scan, guessing, flood, theft, controlled}
)

func choose(random *rand.Rand, inTest bool) *behaviour {
	total := 100.0
	if inTest {
		total += controlled.weight
	}
	left := total * random.Float64()
	for k := range behaviours {
		left -= behaviours[k].weight
		if left < 0 {
			return &behaviours[k]
		}
	}
	return &web
}
