package git

import "strings"

// Pathspecs names files, given from the root, for a git command that a user will
// run: each means that file alone, from any folder of the checkout.
func Pathspecs(paths []string) []string {
	specs := make([]string, len(paths))
	for i, path := range paths {
		specs[i] = ":/" + path
		if strings.ContainsAny(path, `*?[\`) || strings.IndexAny(path, "!\"#%&',-:;<=>@_`~^") == 0 {
			specs[i] = ":(top,literal)" + path
		}
	}
	return specs
}
