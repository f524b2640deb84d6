find_product() {
  case "$1" in
    A1) echo "Kettle costs 30 euros." ;;
    *) echo "There is no such product." ;;
  esac
}
