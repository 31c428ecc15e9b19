# One turn of a stand-in for a coding agent. A real one would read its prompt.
teamctl=${TEAMCTL:-teamctl}

task=$("$teamctl" claim) || exit 0
entry=$(echo "$task" | sed -n 's/.*Offer \([a-z]*\) at \([0-9]*\).*/\1 \2/p' | head -n 1)
echo "$entry" >>menu.txt
git commit -qam "feat: offer ${entry% *}"

# Everyone adds to the end of one file, so whoever finishes second settles a clash.
for try in 1 2 3 4 5; do
	"$teamctl" done --summary "The menu has ${entry% *}" && exit
	"$teamctl" pull
	menu=$(grep -v '^[<=>]' menu.txt)
	echo "$menu" >menu.txt
	git commit -qa --no-edit
done
exit 1
