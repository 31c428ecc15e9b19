package released

import (
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

// exportData is a package in the compiler's export format, without positions.
type exportData struct{ *types.Package }

func (e exportData) String() string {
	var data strings.Builder
	must(0, gcexportdata.Write(&data, nil, e.Package))
	return data.String()
}

func incompatible(released string, now *types.Package) (list []string) {
	old := must(gcexportdata.Read(strings.NewReader(released), token.NewFileSet(), map[string]*types.Package{}, now.Path()))
	for _, change := range apidiff.Changes(old, now).Changes {
		if !change.Compatible {
			list = append(list, change.Message)
		}
	}
	return list
}

// addAliases adds what apidiff does not look into: the types of other packages
// that p exports under names of its own.
func (s surface) addAliases(p *types.Package) surface {
	for _, name := range p.Scope().Names() {
		if alias, ok := p.Scope().Lookup(name).(*types.TypeName); ok && alias.IsAlias() && alias.Exported() {
			name = p.Name() + "." + name
			s.add(name, "is %s", alias.Type().Underlying())
			for method := range types.NewMethodSet(alias.Type()).Methods() {
				if method.Obj().Exported() {
					s.add(name, "has %s %s", method.Obj().Name(), method.Type())
				}
			}
		}
	}
	return s
}

func TestExportedNamesStay(t *testing.T) {
	t.Parallel()
	aliases := surface{}
	for _, name := range []string{"gitbus", "ownership", "worktree"} {
		at := slices.IndexFunc(program(), func(p *packages.Package) bool { return p.PkgPath == "teamctl/"+name })
		if at < 0 {
			t.Fatalf("package %s is gone", name)
		}
		now := program()[at].Types
		wantBreaks(t, incompatible(pinned(t, name+".api", exportData{now}), now))
		aliases.addAliases(now)
	}
	keeps(t, "aliases.txt", aliases)
}

func TestChangedNamesAreNoticed(t *testing.T) {
	t.Parallel()
	old := compile("type Bus struct{ Ref string }; func Open(string) *Bus { return nil }; type hash string; type Hash = hash")
	released := exportData{old}.String()
	wantBreaks(t, incompatible(released, compile("type Bus struct{ Ref, Added string }; func Open(string) *Bus { return nil }; type id string; type Hash = id")))
	wantBreaks(t, incompatible(released, compile("type Bus struct{}; func Open(int) *Bus { return nil }; type hash string; type Hash = hash")),
		"Bus.Ref: removed", "Open: changed from func(string) *Bus to func(int) *Bus")
	wantBreaks(t, surface{}.addAliases(old).breaks(surface{}.addAliases(compile("type Hash = [20]byte"))), "p.Hash: lost is string")
}
