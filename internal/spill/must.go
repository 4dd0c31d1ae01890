package spill

import "example.com/rarebit/internal/parallel"

// Error is what the Must functions panic with. They serve the callers that return no errors yet.
type Error struct{ error }

func (e Error) Unwrap() error { return e.error }

// Must panics with err, unless that is nil.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(Error{err})
	}
	return value
}

// MustMake is Make.
func MustMake[T any](s *Space, n int) []T { return Must(Make[T](s, n)) }

// Keep is Move.
func Keep[T any](s *Space, h *Shelf, values []T) []T {
	if len(values) > 0 {
		Must(0, Move(s, h, &values))
	}
	return values
}

// Catch stores an Error in *err.
func Catch(err *error) {
	cause := recover()
	if e, ours := cause.(Error); ours {
		*err = e
	} else if cause != nil {
		panic(cause)
	}
}

// Each passes an Error on to the calling goroutine.
func Each(threads, n int, work func(worker, i int)) {
	Must(0, parallel.Try(threads, n, func(worker, i int) (err error) {
		defer Catch(&err)
		work(worker, i)
		return nil
	}))
}
