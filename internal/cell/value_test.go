package cell

import (
	"math"
	"testing"

	. "example.com/rarebit/internal/testkit"
)

func TestKeysAndHashesTellThingsApart(t *testing.T) {
	things := [][]string{
		{"80", "80.0", "0x50", "+80", "8.0e1"},
		{"7", "7.00"}, {"007"}, {"07"},
		{"1.1"}, {"1.10"},
		{"0.1", "0.10000000001"}, // one measurement
		{"100000"}, {"1e5"},
		{"16777216"}, {"16777217"},
		{"9007199254740992"}, {"9007199254740993", "0x20000000000001"},
		{"18446744073709551614"}, {"18446744073709551615"}, {"-1"},
		{"18446744073709551616"}, {"18446744073709551617"},
		{"tcp"}, {"TCP"}, {"", "NA"}, {"0", "false"},
	}
	keys, hashes := map[Value]bool{}, map[uint64]bool{}
	for _, spellings := range things {
		first := Parse(spellings[0])
		keys[first.Key()] = true
		hashes[first.Hash()] = true
		for _, text := range spellings {
			Equal(t, "the key of "+text, Parse(text).Key(), first.Key())
			Equal(t, "the hash of "+text, Parse(text).Hash(), first.Hash())
		}
	}
	Equal(t, "distinct keys", len(keys), len(things))
	Equal(t, "distinct hashes", len(hashes), len(things))
	Equal(t, "the key of a local time", Instant(LocalTime, 5).Key(), Instant(Time, 5).Key())
	Equal(t, "the key of a list", Spelled(List, "a,b").Key(), Spelled(Text, "a,b").Key())
}

func TestWholeFloatsAreIntegers(t *testing.T) {
	Equal(t, "3", Float(3), Int(3))
	Equal(t, "−2^63", Float(-0x1p63), Int(math.MinInt64))
	Equal(t, "2^63", Float(0x1p63), Uint(1<<63))
	Equal(t, "the kind of 2^64", Float(0x1p64).Kind, Real)
	Equal(t, "NaN", Float(math.NaN()), Value{})
}

func TestOnlyFractionsAreRounded(t *testing.T) {
	Equal(t, "an integer", Int(1<<24+1).Rounded(), Int(1<<24+1))
	Equal(t, "a fraction", Float(0.1).Rounded().Float(), float64(float32(0.1)))
	Equal(t, "nearly 3", Float(3+1e-9).Rounded(), Int(3))
	Equal(t, "the kind of a large fraction", Float(1<<30+0.5).Rounded().Kind, Measure)
}

func TestStrings(t *testing.T) {
	for v, want := range map[Value]string{
		{}:                               "",
		Int(-5):                          "-5",
		Uint(math.MaxUint64):             "18446744073709551615",
		Float(0.1):                       "0.1",
		Float(0.1).Rounded():             "0.1",
		Float(1e20):                      "1e+20",
		Float(1499954700.5).Rounded():    "1.4999547e+09",
		Instant(Time, 1499954700_25*1e7): "2017-07-13T14:05:00.25Z",
		Spelled(Numeral, "007"):          "007",
	} {
		Equal(t, "the spelling", v.String(), want)
	}
}

func TestWordsAreNumbersOnlyAsQuantities(t *testing.T) {
	for text, want := range map[string]float64{"T": 1, "f": 0, "Yes": 1, "NO": 0, "y": 1, "n": 0, "0x10": 16} {
		Equal(t, text, Parse(text).Quantity(), want)
	}
	Equal(t, "T is no number", math.IsNaN(Parse("T").Float()), true)
	Equal(t, "tcp is no quantity", math.IsNaN(Parse("tcp").Quantity()), true)
	Equal(t, "a list is no quantity", math.IsNaN(Spelled(List, "1,234").Quantity()), true)
}
