package awake

import (
	"runtime"

	"golang.org/x/sys/windows"
)

// Hold keeps the machine from falling asleep until release is called or this process dies.
func Hold(string) (release func()) {
	const continuous, systemRequired = 0x80000000, 0x1
	setState := windows.NewLazySystemDLL("kernel32.dll").NewProc("SetThreadExecutionState")
	released := make(chan struct{})
	go func() {
		runtime.LockOSThread() // the request is a thread's, and ends with it
		_, _, _ = setState.Call(continuous | systemRequired)
		<-released
	}()
	return func() { close(released) }
}
