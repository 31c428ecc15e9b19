package state

import (
	"teamctl/internal/fail"
	"teamctl/ownership"
)

// BadPattern explains a pattern that cannot be read or compared.
func BadPattern(err error) error {
	return fail.BadPattern.Errorf("%v", err).Hintf("give patterns from the repository's root, such as 'src/api/*, !src/api/gen/*'")
}

// Overlap finds a path in both regions. It fails only on patterns too complex to compare.
func Overlap(a, b ownership.Region) (path string, found bool, err error) {
	if path, found, err = ownership.Overlap(a, b); err != nil {
		return "", false, BadPattern(err)
	}
	return path, found, nil
}

// Example finds a path in a region, if it has any.
func Example(r ownership.Region) (path string, found bool, err error) {
	if path, found, err = r.Example(); err != nil {
		return "", false, BadPattern(err)
	}
	return path, found, nil
}

// Fold makes a region blind to letter case where the team or this checkout is.
func (v *View) Fold(r ownership.Region) ownership.Region {
	if v.foldCase == nil {
		v.foldCase = new(v.Charter.Policy.IgnoreCase || v.around.IgnoresCase())
	}
	if *v.foldCase {
		return r.Fold()
	}
	return r
}
