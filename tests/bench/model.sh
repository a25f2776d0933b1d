# The error of the cycle model on kernels that others have measured on the chip. It fails if the median of a set is
# over 10%, or the worst over 35%.
. "$(dirname "$0")/../lib/lib.sh"
. "$(dirname "$0")/../profile/measured.sh"
set -e

printf '%-36s %9s %9s %6s\n' 'cycles of a call' measured model 'error%'
first=$(from_l2 512)
echo "$first"
errors 9 <<<"$first"

printf '\n%-36s %9s %9s %6s\n' 'cycles of a multiply' measured model 'error%'
beyond_l2 256 256 | sed 's/$/  left out: the measurement lasted 143 microseconds/'
second=$(beyond_l2 512 8192)
echo "$second"
errors 11 <<<"$second"
