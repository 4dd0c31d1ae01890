package parallel

import "example.com/rarebit/internal/fault"

// CheckThreads refuses a requested thread count that is out of range.
func CheckThreads(requested int) error {
	const most = 1024
	if requested < 0 || requested > most {
		return fault.Optionf("{Threads} is %d; it must be from 0 to %d", requested, most)
	}
	return nil
}
