#compdef perfregion
# Completion for perfregion, which works out the offer itself.
local -a lines
lines=("${(@f)$(${~words[1]} complete "${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
local kind=${lines[1]% *} number=${lines[1]#* }
if [[ $kind == program ]]; then
    shift $number words
    (( CURRENT -= number ))
    _normal
    return
fi
compset -p ${number:-0}
shift lines
lines=("${(@)${(@)lines%$'\t'}/$'\t'/:}")
case $kind in
    words) _describe value lines ;;
    files) _files ;;
    directories) _files -/ ;;
    pids) _pids ;;
esac
