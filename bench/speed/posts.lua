-- For wrk: posts each line of a file in turn. Arguments: the file, and milliseconds to pause between requests.
local requests, sent, pause = {}, 0, 0

function init(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, nil, body)
  end
  pause = tonumber(arguments[2])
  if pause == 0 then delay = nil end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end

function delay()
  return math.random(0, 2 * pause)
end
