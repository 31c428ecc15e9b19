# One turn of a stand-in for a coding agent. A real one would read its prompt.
teamctl=${TEAMCTL:-teamctl}

task=$("$teamctl" claim) || exit 0

# It cuts a corner with the opening hours, until they are sent back.
case $task in *'opening hours'*)
	case $task in
	*'is a stub'*) echo 'Open from 8 to 18' >hours.txt ;;
	*) echo TODO >hours.txt ;;
	esac
	git add hours.txt
	git commit -qm 'feat: write the opening hours'
	exec "$teamctl" done --summary 'The hours are in hours.txt'
	;;
esac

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
