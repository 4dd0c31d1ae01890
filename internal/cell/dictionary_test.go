package cell

import (
	"math/rand/v2"
	"testing"

	. "example.com/rarebit/internal/testkit"
)

func TestADictionaryAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var d Dictionary[int]
	for _, additions := range []int{20_000, 3, 500} { // Reset keeps the slots, and then drops them
		reference := map[string]int{}
		for k := range additions {
			letters := make([]byte, random.IntN(2*LongText))
			for i := range letters {
				letters[i] = "\x00a\xff"[random.IntN(3)]
			}
			text := string(letters)
			got, found := d.Find(KeyOf(text), text)
			want, known := reference[text]
			if got != want || found != known {
				t.Fatalf("%q gives %d, %t; want %d, %t", text, got, found, want, known)
			}
			if !found {
				d.Add(KeyOf(text), text, k)
				reference[text] = k
			}
		}
		d.Reset()
	}
}

func TestLongTextsWithOneKeyStayApart(t *testing.T) {
	var d Dictionary[int]
	key := KeyOf("the first text")
	d.Add(key, "the first text", 1)
	d.Add(key, "the other text", 2)
	got, _ := d.Find(key, "the other text")
	Equal(t, "the other's value", got, 2)
}

func TestAShortKeyIgnoresWhatFollowsItsText(t *testing.T) {
	for n := range LongText {
		Equal(t, "the key", ShortKey(0x6867666564636261, n), KeyOf("abcdefgh"[:n]))
	}
}
