package parallel

import "example.com/rarebit/internal/fault"

// Check refuses a requested thread count that is out of range.
func Check(requested int) error {
	const most = 1024
	if requested < 0 || requested > most {
		return fault.Optionf("{Threads} is %d; it must be from 0 to %d", requested, most)
	}
	return nil
}
