//go:build race

package render

// The race detector makes an input at the real limits take seconds.
func init() { limitDivisor = 16 }
