package clock

import (
	"strings"
	"time"

	"example.com/rarebit/internal/cell"
)

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}

// cursor walks over a time's text.
type cursor struct {
	text string
	at   int
}

func (c *cursor) peek() byte {
	if c.at < len(c.text) {
		return c.text[c.at]
	}
	return 0
}

func (c *cursor) skip(char byte) bool {
	found := c.peek() == char
	if found {
		c.at++
	}
	return found
}

func (c *cursor) number(longest int) (value, digits int) {
	rest := c.text[c.at:]
	for digits < min(longest, len(rest)) && cell.IsDigit(rest[digits]) {
		value = 10*value + int(rest[digits]-'0')
		digits++
	}
	c.at += digits
	return value, digits
}

func (c *cursor) word() string {
	start := c.at
	for c.peek()|0x20-'a' < 26 {
		c.at++
	}
	return c.text[start:c.at]
}

func (c *cursor) spaces() {
	for c.peek() == ' ' || c.peek() == ',' {
		c.at++
	}
}

// nanoseconds reads the digits of a fraction of a second.
func (c *cursor) nanoseconds() int64 {
	value, digits := c.number(9)
	for cell.IsDigit(c.peek()) {
		c.at++
	}
	return int64(value) * powersOfTen[9-digits]
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}

// monthName stands for the digits of a month that is written as a word.
const monthName = -1

// datePart reads a number or a month's name.
func (c *cursor) datePart() (value, digits int) {
	if cell.IsDigit(c.peek()) {
		return c.number(4)
	}
	word := c.word()
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return int(month), monthName
		}
	}
	return 0, 0
}

// skipWeekday passes over the name of a day.
func (c *cursor) skipWeekday() {
	start := c.at
	word := c.word()
	for day := time.Sunday; day <= time.Saturday && word != ""; day++ {
		if abbreviates(word, day.String()) {
			c.spaces()
			return
		}
	}
	c.at = start
}
