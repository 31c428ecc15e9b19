package released

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/tools/go/packages"
)

// ownEnv still has the user's home, and so Go's caches.
var ownEnv = os.Environ()

// program is the module's packages that make up the binary, with their types.
var program = sync.OnceValue(func() []*packages.Package {
	var own []string
	packages.Visit(must(packages.Load(&packages.Config{Dir: *source, Env: ownEnv,
		Mode: packages.NeedName | packages.NeedImports | packages.NeedDeps}, "./cmd/teamctl")), nil, func(p *packages.Package) {
		if strings.HasPrefix(p.PkgPath, "teamctl/") {
			own = append(own, p.PkgPath)
		}
	})
	loaded := must(packages.Load(&packages.Config{Dir: *source, Env: ownEnv, Mode: packages.LoadSyntax}, own...))
	if packages.PrintErrors(loaded) > 0 {
		panic("the program does not compile")
	}
	return loaded
})

// compile makes a package of a few declarations.
func compile(declarations string) *types.Package {
	files := token.NewFileSet()
	file := must(parser.ParseFile(files, "", "package p;"+declarations, 0))
	return must(new(types.Config).Check("p", files, []*ast.File{file}, nil))
}

// fields lists what encoding/json writes for a type. A field that may be left
// out gives one fact, and a field that is always there gives a second.
func fields(path string, t types.Type, within ...types.Type) (facts []string) {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		t = pointer.Elem()
	}
	if slices.Contains(within, t) {
		return []string{path + " object"}
	}
	if method, _, _ := types.LookupFieldOrMethod(t, true, nil, "MarshalText"); method != nil {
		return []string{path + " string"}
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		kinds := map[types.BasicInfo]string{types.IsString: "string", types.IsBoolean: "boolean"}
		return []string{path + " " + cmp.Or(kinds[u.Info()&(types.IsString|types.IsBoolean)], "number")}
	case *types.Slice:
		return fields(path+"[]", u.Elem(), within...)
	case *types.Map:
		return fields(path+".*", u.Elem(), within...)
	case *types.Struct:
		for i := range u.NumFields() {
			field := u.Field(i)
			name, options, _ := strings.Cut(reflect.StructTag(u.Tag(i)).Get("json"), ",")
			switch {
			case field.Embedded() && name == "":
				facts = append(facts, fields(path, field.Type(), append(within, t)...)...)
			case field.Exported() && name != "-":
				name = path + "." + cmp.Or(name, field.Name())
				facts = append(facts, fields(name, field.Type(), append(within, t)...)...)
				if !strings.Contains(options, "omit") {
					facts = append(facts, name+" always")
				}
			}
		}
	}
	return facts
}

// documents finds the structs that are printed: the type arguments that reach
// the generic function JSON. Their names are labels for people, and are not compared.
func documents() surface {
	found, printed := surface{}, map[*types.TypeParam]bool{}
	for known := -1; known < len(printed); {
		known = len(printed)
		for _, p := range program() {
			for name, instance := range p.TypesInfo.Instances {
				generic, isFunc := p.TypesInfo.Uses[name].(*types.Func)
				for i := 0; isFunc && i < instance.TypeArgs.Len(); i++ {
					if generic.Name() != "JSON" && !printed[generic.Signature().TypeParams().At(i)] {
						continue
					}
					t := instance.TypeArgs.At(i)
					for list, ok := t.(interface{ Elem() types.Type }); ok; list, ok = t.(interface{ Elem() types.Type }) {
						t = list.Elem()
					}
					if parameter, ok := t.(*types.TypeParam); ok {
						printed[parameter] = true
					} else if _, ok := t.Underlying().(*types.Struct); ok {
						found[types.TypeString(t, (*types.Package).Name)] = fields("$", t)
					}
				}
			}
		}
	}
	return found
}

// nearest gives each document of s the fields of the type that lacks fewest of its own.
func (s surface) nearest(candidates [][]string) surface {
	now := surface{}
	for name, facts := range s {
		now[name] = nil
		most := 0
		for _, candidate := range candidates {
			shared := slices.DeleteFunc(slices.Clone(facts), func(fact string) bool { return !slices.Contains(candidate, fact) })
			if len(shared) > most {
				now[name], most = candidate, len(shared)
			}
		}
	}
	return now
}

// Many fields show only in rare states, which no tour reaches. So for each
// document of a release, some type of any name must still have all its fields.
func TestDocumentsKeepTheirFields(t *testing.T) {
	t.Parallel()
	structs := map[*types.Struct][]string{}
	for _, p := range program() {
		for _, expression := range p.TypesInfo.Types {
			if s, ok := expression.Type.Underlying().(*types.Struct); ok && expression.IsType() && structs[s] == nil && encoded(s) {
				structs[s] = fields("$", expression.Type)
			}
		}
	}
	released := parseSurface(pinned(t, "documents.txt", documents()))
	wantBreaks(t, released.breaks(released.nearest(slices.Collect(maps.Values(structs)))))
}

// encoded reports whether a struct, or one that it embeds, has a JSON tag.
func encoded(s *types.Struct) bool {
	for i := range s.NumFields() {
		t := s.Field(i).Type()
		if pointer, ok := t.(*types.Pointer); ok {
			t = pointer.Elem()
		}
		inner, isStruct := t.Underlying().(*types.Struct)
		if strings.Contains(s.Tag(i), `json:"`) || s.Field(i).Embedded() && isStruct && inner != s && encoded(inner) {
			return true
		}
	}
	return false
}

func TestChangedDocumentsAreNoticed(t *testing.T) {
	t.Parallel()
	shape := func(declarations string) []string {
		return fields("$", compile(strings.ReplaceAll(declarations, "'", "`")).Scope().Lookup("T").Type())
	}
	before := surface{"task": shape(`type T struct { ID int 'json:"id"'; Notes []N 'json:"notes,omitempty"' }; type N struct { Text string 'json:"text,omitempty"' }`)}
	moved := shape(`type T struct { *Base; Added bool }; type Base struct { Key uint 'json:"id"'; All []struct{ Words string 'json:"text"' } 'json:"notes"' }`)
	broken := shape(`type T struct { ID int 'json:"id,omitempty"'; Notes []N 'json:"notes"' }; type N struct { Text string 'json:"body"' }`)
	wantBreaks(t, before.breaks(before.nearest([][]string{broken, moved})))
	wantBreaks(t, before.breaks(before.nearest([][]string{broken})), "task: lost $.id always", "task: lost $.notes[].text string")
}
