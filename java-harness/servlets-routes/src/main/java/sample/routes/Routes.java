package sample.routes;

import jakarta.servlet.http.HttpServletResponse;
import java.util.NoSuchElementException;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.ModelAndView;

/** Routes whose variables stand for what must not reach a trace. */
@RestController
public class Routes {
    @GetMapping("/members/{name}")
    String member() {
        return "a member";
    }

    @GetMapping("/hall")
    String hall() {
        return "the hall";
    }

    @GetMapping("/confirm/{token}")
    ModelAndView confirm() {
        return new ModelAndView("forward:/api/hall");
    }

    @GetMapping("/gone/{token}")
    String gone() {
        throw new NoSuchElementException();
    }

    @GetMapping("/wrong")
    String wrong() {
        throw new IllegalArgumentException();
    }

    @GetMapping("/broken")
    String broken() {
        throw new IllegalStateException();
    }

    /** Says whether it runs on a virtual thread, which then leaves its carrier for 30 ms. */
    @GetMapping("/nap")
    String nap() throws InterruptedException {
        Thread.sleep(30);
        return String.valueOf(Thread.currentThread().toString().startsWith("VirtualThread"));
    }

    @GetMapping("/error")
    void error(@RequestParam("status") int status, HttpServletResponse response) {
        response.setStatus(status);
    }
}
