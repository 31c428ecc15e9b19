//go:build !linux

package gittest

func inMemory() string { return "" }
